from tamis.engine._library import Library

class Shelf:
    def __init__(self, library: Library) -> None: ...
