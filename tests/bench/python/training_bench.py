"""What reordering saves on training steps of torchvision's models, as a Markdown table.

python3 tests/bench/python/training_bench.py
"""

import time

import torch
import torchvision

import memreuse

OPTIMIZERS = {
    "none": lambda _: None,
    "SGD": lambda parameters: torch.optim.SGD(parameters, momentum=0.9),
    "AdamW": torch.optim.AdamW,
}
STEPS = [
    ("resnet18", 1, "none"),
    ("resnet18", 1, "SGD"),
    ("resnet18", 1, "AdamW"),
    ("resnet18", 32, "SGD"),
    ("resnet50", 1, "SGD"),
    ("mobilenet_v2", 1, "SGD"),
    ("vit_b_16", 1, "SGD"),
    ("vit_b_16", 8, "SGD"),
]


def arena_bytes(graph, reorder):
    planned = memreuse.plan(graph, reorder=reorder, time_limit=5, reproducible=True)
    return memreuse.check(planned).arenas[0].size


def main():
    print(
        "| Model | Batch | Optimiser | Kernels | As listed | Reordered | Saved | CPU s to trace |"
    )
    print("|---|--:|---|--:|--:|--:|--:|--:|")
    for name, batch, optimizer in STEPS:
        model = torchvision.models.get_model(name, weights=None).train()
        start = time.process_time()
        step = memreuse.torch.training_document(
            model,
            torch.empty(batch, 3, 224, 224),
            torch.zeros(batch, dtype=torch.int64),
            loss=torch.nn.functional.cross_entropy,
            optimizer=OPTIMIZERS[optimizer](model.parameters()),
        )
        seconds = time.process_time() - start
        listed, reordered = arena_bytes(step, False), arena_bytes(step, True)
        print(
            f"| {name} | {batch} | {optimizer} | {len(step['graph']['kernels']):,} | {listed:,} "
            f"| **{reordered:,}** | {1 - reordered / listed:.1%} | {seconds:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
