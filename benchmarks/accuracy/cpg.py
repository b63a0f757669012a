"""Accuracy of the human CpG model on records that it was not trained on.

    python benchmarks/accuracy/cpg.py DATA [--rebuild MODEL.json]

The model is trained on two records in three of cpg_chr19 and on the `train` region of cpg_course.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

import tamis
from tamis.api.cpg import classify_cpg, human_cpg_model, train_cpg_model
from tamis.formats.bed import read_bed

# The records of cpg_chr19 splice islands close together, which alone teaches a model to cut real
# islands short; the one unbroken region is therefore given more weight.
COURSE_COPIES = 8
CREDIT = (
    "Fitted to islands of human chromosome 19 as gathered in ksimicevic/hmm-CpG-islands, and to "
    "the training region of devanshdalal/cpg-island-prediction-HMM."
)


def load(folder, stem):
    records = {r.name: r.sequence for r in tamis.read_sequences(folder / f"{stem}.fa.gz")}
    return records, [interval[:3] for interval in read_bed(folder / f"{stem}.bed")]


def subset(data, names):
    records, islands = data
    return {name: records[name] for name in names}, [one for one in islands if one[0] in names]


def coverage(records, intervals):
    masks = {name: np.zeros(len(sequence), bool) for name, sequence in records.items()}
    for name, start, end, *_ in intervals:
        masks[name][start:end] = True
    return np.concatenate(list(masks.values()))


def report(title, data, model):
    records, islands = data
    known = coverage(records, islands)
    called = coverage(records, tamis.find_cpg_islands(records, model, threads=1))
    precision, recall = known[called].mean(), called[known].mean()
    f1 = 2 * precision * recall / (precision + recall)
    print(f"{title:<44} precision {precision:.3f}  recall {recall:.3f}  F1 {f1:.3f}")


def share_labelled_island(sequences, model):
    return np.mean([one.is_island for one in classify_cpg(sequences, model)])


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--rebuild", type=Path, help="train the model anew, and write it here")
    arguments = parser.parse_args()
    folder = arguments.data / "genomes"

    chr19, course = load(folder, "cpg_chr19"), load(folder, "cpg_course")
    held_out = list(chr19[0])[::3]
    model = human_cpg_model() if not arguments.rebuild else None
    if arguments.rebuild:
        records, islands = subset(chr19, [name for name in chr19[0] if name not in held_out])
        for copy in range(COURSE_COPIES):
            records[f"train{copy}"] = course[0]["train"]
            islands += [(f"train{copy}", *one[1:]) for one in subset(course, ["train"])[1]]
        model = replace(train_cpg_model(records, islands), credit=CREDIT)
        model.save(arguments.rebuild)

    report("cpg_chr19, held-out records", subset(chr19, held_out), model)
    report("cpg_course, held-out region", subset(course, ["test"]), model)
    report("cpg_course, both regions", course, model)
    own = train_cpg_model(*subset(course, ["train"]))
    report("cpg_course, held-out, trained on the other", subset(course, ["test"]), own)

    [chr3] = tamis.read_sequences(folder / "human_chr3_2mb.fa.gz")
    found = tamis.find_cpg_islands([chr3], model, threads=1)
    share = sum(island.end - island.start for island in found) / len(chr3.sequence)
    print(f"human_chr3_2mb: {len(found)} islands, {share:.2%} of bases")

    records, islands = subset(chr19, held_out)
    inside = [records[name][start:end] for name, start, end in islands]
    windows = [chr3.sequence[at : at + 500] for at in range(0, len(chr3.sequence), 500)]
    print(
        f"--classify labels as islands {share_labelled_island(inside, model):.1%} of held-out "
        f"islands and {share_labelled_island(windows, model):.1%} of 500-base windows of chr3"
    )


if __name__ == "__main__":
    main()
