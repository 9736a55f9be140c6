# The Python package. In a build folder it lies in python/, which PYTHONPATH can name.
set(Python_FIND_VIRTUALENV STANDARD)  # that of the build, whichever environment is active
find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.Module Development.SABIModule)

# The folder of a Python package, which is not imported.
function(kinegraph_python_folder package result)
  execute_process(COMMAND_ERROR_IS_FATAL ANY OUTPUT_VARIABLE folder COMMAND ${Python_EXECUTABLE} -c
    "import importlib.util as u; print(u.find_spec('${package}').submodule_search_locations[0], end='')")
  set(${result} ${folder} PARENT_SCOPE)
endfunction()
kinegraph_python_folder(nanobind nanobind_folder)
kinegraph_python_folder(jaxlib jaxlib_folder)
find_package(nanobind CONFIG REQUIRED PATHS ${nanobind_folder}/cmake NO_DEFAULT_PATH)

set(package ${CMAKE_CURRENT_BINARY_DIR}/kinegraph)
nanobind_add_module(kinegraph_python STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN kinegraph
  native/engines.cpp native/fits.cpp native/models.cpp native/module.cpp native/tasks.cpp native/xla.cpp)
set_target_properties(kinegraph_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(kinegraph_python PRIVATE -O1)
target_compile_definitions(kinegraph_python PRIVATE KINEGRAPH_VERSION="${PROJECT_VERSION}")
target_include_directories(kinegraph_python SYSTEM PRIVATE ${jaxlib_folder}/include)
target_link_libraries(kinegraph_python PRIVATE kinegraph_arrays kinegraph_json)
# Our CUDA runtime stays apart from that of torch or JAX.
target_link_options(kinegraph_python PRIVATE LINKER:--exclude-libs,ALL)
target_compile_options(nanobind-static-abi3 PRIVATE -O1 -Wno-shadow)

file(GLOB sources CONFIGURE_DEPENDS kinegraph/*.py kinegraph/*.pyi kinegraph/py.typed)
file(MAKE_DIRECTORY ${package}/bin)
file(CREATE_LINK ${PROJECT_BINARY_DIR}/kinegraph ${package}/bin/kinegraph SYMBOLIC)
foreach(source IN LISTS sources)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

# Left out of a plain installation. The prefix is the package's own folder.
set(component COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS kinegraph_python LIBRARY DESTINATION . ${component})
install(TARGETS kinegraph RUNTIME DESTINATION bin ${component})
install(FILES ${sources} DESTINATION . ${component})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/examples/ DESTINATION examples ${component} FILES_MATCHING PATTERN *.py
  PATTERN __pycache__ EXCLUDE PATTERN gradient EXCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ DESTINATION docs ${component} FILES_MATCHING PATTERN *.md
  PATTERN images EXCLUDE)
install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND [[${Python_EXECUTABLE}]] -B
  [[${PROJECT_SOURCE_DIR}/cmake/bundle_libraries.py]] \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}\")" ${component})
