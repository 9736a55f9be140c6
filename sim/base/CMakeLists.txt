target_sources(kinegraph_sim PRIVATE error.cpp)
