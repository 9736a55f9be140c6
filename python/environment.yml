# What builds the Python package, beyond ../environment.yml. `./test` and scripts/wheel add it to .env/.
name: kinegraph
channels:
  - conda-forge
  - nodefaults
dependencies:
  - nanobind=2
  - scikit-build-core>=1.1
  - patchelf
  - numpy
  - pip
  - pip:
      - jaxlib==0.11.2  # for the header of XLA's foreign function interface
