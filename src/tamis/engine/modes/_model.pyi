from tamis.plan7.profile import Profile

class Model:
    def __init__(self, profile: Profile, mode: str, multihit: bool) -> None: ...
