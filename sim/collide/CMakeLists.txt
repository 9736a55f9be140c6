target_sources(kinegraph_sim PRIVATE shape_assets.cpp)
