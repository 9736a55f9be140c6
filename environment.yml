# Everything that builds Kinegraph. `./run` installs it into .env/; tests/environment.yml adds to it.
name: kinegraph
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Compilers and build tools. CUDA 12.9 reaches from Volta to Blackwell.
  - gxx_linux-64=14
  - cuda-version=12.9
  - cuda-nvcc
  - cuda-cudart-dev
  - cuda-nvtx-dev
  - cutlass>=3.5  # earlier ones race in a multistage kernel's epilogue
  - cmake>=3.28
  - ninja
  - ccache
  - python=3.12  # tinyobjloader pulls in a Python; the test packages accept this one
  # The window
  - imgui=1.92.3
  - implot=0.17
  - glfw
  - glm
  - meshoptimizer
  - epoxy
  - libgl-devel
  - libegl-devel
  - font-inter
  # Files and the command line
  - tinyxml2
  - tinyobjloader
  - assimp
  - qhull
  - libpng
  - zlib
  - libzip
  - libiconv
  - libboost-headers
  - cli11
  - nlohmann_json
  - tomlplusplus=3.3  # sim/task/toml_parser.hpp guards this release's flaws
  - fmt
  - libprotobuf=5.28  # that of the tests' PyTorch; ONNX's own library needs a later one
