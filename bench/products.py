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
    "The actor's first layer": (1024, 48, 128, 0),
    "Its second": (1024, 128, 64, 0),
    "The critic's second layer": (8192, 64, 64, 0),
    "The critic's weight gradient": (8192, 64, 64, 32),
    "The actor's weight gradient": (32768, 128, 64, 128),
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
