"""The textbook models."""

from tamis import HMM


def weather():
    return HMM(
        [0.6, 0.4],
        [[0.7, 0.3], [0.4, 0.6]],
        [[0.1, 0.4, 0.5], [0.6, 0.3, 0.1]],
        states="RS",
        symbols=["walk", "shop", "clean"],
    )


def casino():
    return HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[0.5, 0.5], [0.25, 0.75]], states="FB")


def gc_rich(**options):
    emissions = [[0.3, 0.2, 0.2, 0.3], [0.1, 0.4, 0.4, 0.1]]
    return HMM([1, 0], [[0.9, 0.1], [0.2, 0.8]], emissions, "NR", "ACGT", **options)


SOUNDS = ["W", "AH", "N", "T", "UW", "TH", "R", "IY"]
WORDS = {"ONE": ["W", "AH", "N"], "TWO": ["T", "UW"], "THREE": ["TH", "R", "IY"]}


def word(name):
    def unit(sound):
        heard = [0.86 if other == sound else 0.02 for other in SOUNDS]
        return HMM([1, 0], [[0.5, 0.5], [0, 0.5]], [heard] * 2, symbols=SOUNDS, end=[0, 0.5])

    return HMM.concatenate([(sound, unit(sound)) for sound in WORDS[name]])
