"""Prints the table of docs/policies.md: each form of the products beside cuBLAS, as PyTorch calls it.

python bench/products.py build/time_products
"""

import statistics
import subprocess
import sys
import time

import torch

LAUNCHES = 200
SHAPES = {  # rows, inputs, outputs, slices
    "A biped's first layer": (4096, 240, 128, 0),
    "A quadruped's second": (1024, 128, 128, 0),
    "Its last": (1024, 128, 16, 0),
    "Its critic's second, on a batch": (6144, 128, 128, 0),
    "A biped's first, on a batch": (24576, 240, 128, 0),
    "A weight gradient": (24576, 128, 128, 96),
}


def cublas_microseconds(rows: int, inputs: int, outputs: int, slices: int) -> float:
    """In f16 and in a graph. It has no activation to apply, and it adds its slices up itself."""
    shapes = (rows, inputs), (outputs, inputs), (rows, outputs)
    values, weights, results = (torch.zeros(shape, dtype=torch.float16, device="cuda") for shape in shapes)
    left, right, out = (results.T, values, weights) if slices else (values, weights.T, results)
    torch.mm(left, right, out=out)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(LAUNCHES):
            torch.mm(left, right, out=out)
    times = []
    for _ in range(9):
        start = time.perf_counter()
        graph.replay()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return 1e6 * statistics.median(times) / LAUNCHES


def main() -> None:
    for index, (name, shape) in enumerate(SHAPES.items()):
        words = subprocess.check_output([sys.argv[1], *map(str, shape)], text=True).split()
        if index == 0:
            print(f"| µs | Rows, inputs, outputs | {' | '.join(words[::2])} | cuBLAS |")
            print("|---|---|" + "---:|" * (len(words) // 2 + 1))
        size = ", ".join(map(str, shape[:3]))
        print(f"| {name} | {size} | {' | '.join(words[1::2])} | {cublas_microseconds(*shape):.1f} |")


if __name__ == "__main__":
    main()
