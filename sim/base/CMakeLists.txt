kinegraph_host_code(kinegraph_base error.cpp spelling.cpp)
