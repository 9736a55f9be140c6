target_sources(kinegraph_sim PRIVATE load.cpp)
