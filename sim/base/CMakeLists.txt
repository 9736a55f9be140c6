kinegraph_host_code(kinegraph_base error.cpp spelling.cpp text_file.cpp write_file.cpp)
