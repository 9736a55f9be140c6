target_sources(kinegraph_sim PRIVATE constants.cpp)
