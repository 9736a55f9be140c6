# What the tests and the linters need beyond ../environment.yml. `./test` adds it to .env/.
name: kinegraph
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gtest
  - numpy
  - clang-tools=22
  - clang-22  # its built-in headers, which clang-tidy needs
  - ruff
  - mypy
  - pytorch-cpu=2.6  # the oldest that the package takes; later builds would change fmt
  - nomkl
  - pip
  - pip:
      - mujoco-core==4.2.*  # the reference: its makers' wheel holds the library and its headers too
      - jax==0.11.2
      - gymnasium
      - onnxruntime
      - pyyaml
