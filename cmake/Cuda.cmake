# Chooses the GPUs to build for, and sets KINEGRAPH_CUDA if there are any.

include(${CMAKE_CURRENT_LIST_DIR}/ChooseGpus.cmake)
kinegraph_choose_gpus("${KINEGRAPH_GPUS}" gpus)

if(gpus STREQUAL "" OR gpus STREQUAL "none")
  set(KINEGRAPH_CUDA OFF)
  message(NOTICE "No NVIDIA GPU to build for: Kinegraph will run on the CPU.")
else()
  set(KINEGRAPH_CUDA ON)
  set(CMAKE_CUDA_ARCHITECTURES ${gpus})
  set(CMAKE_CUDA_STANDARD 20)
  set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;-Wno-deprecated-gpu-targets;-Xfatbin=-compress-all>")
  # In f32 only: division and square root to 2 ulp, with no slow path for denormal numbers.
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:--ftz=true;--prec-div=false;--prec-sqrt=false>")
endif()

# kinegraph_kernels(TARGET FILE...): compiles files of KG_DEFINE_KERNEL for the CPU and, again, for the GPUs.
function(kinegraph_kernels target)
  foreach(file IN LISTS ARGN)
    target_sources(${target} PRIVATE ${file})
    set_property(TARGET ${target} APPEND PROPERTY KINEGRAPH_KERNELS ${CMAKE_CURRENT_SOURCE_DIR}/${file})
    # errno and trapping would keep square roots and comparisons out of vector instructions.
    # GCC's budget for inlining runs out in these long functions before it comes to dot and cross.
    set_source_files_properties(${file} TARGET_DIRECTORY ${target}
      PROPERTIES COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math;$<$<CXX_COMPILER_ID:GNU>:--param=early-inlining-insns=40>")
    if(KINEGRAPH_CUDA)
      file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${file})
      file(CONFIGURE OUTPUT ${file}.cu CONTENT "#include \"${path}\"\n")
      target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${file}.cu)
    endif()
  endforeach()
endfunction()
