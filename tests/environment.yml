# What the tests and the linters need beyond ../environment.yml. `./test` adds it to .env/.
name: kinegraph
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gtest
  - libmujoco=3.12
  - mujoco-python=3.12
  - clang-tools=22
  - clang-22  # its built-in headers, which clang-tidy needs
  - ruff
  - mypy
