target_sources(kinegraph_sim PRIVATE error.cpp spelling.cpp text_file.cpp write_file.cpp)
