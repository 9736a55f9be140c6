kinegraph_host_code(kinegraph_model delay.cpp mass_part.cpp mocap.cpp)
