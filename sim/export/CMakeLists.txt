# Apart from kinegraph_sim, so that the library and the Python package do not load Protocol Buffers.
find_package(Protobuf CONFIG REQUIRED)
add_library(kinegraph_export STATIC onnx_graph.cpp policy_onnx.cpp unitree_deploy.cpp)
set_target_properties(kinegraph_export PROPERTIES UNITY_BUILD ON)
target_compile_options(kinegraph_export PRIVATE -O0)
target_link_libraries(kinegraph_export PUBLIC kinegraph_sim PRIVATE protobuf::libprotobuf)
