kinegraph_host_code(kinegraph_policy actor.cpp environment.cpp mirror.cpp network/network.cpp network/products.cpp
  policy_optimizer.cpp ppo.cpp shac.cpp trainer.cpp)
kinegraph_host_code(kinegraph_policy_state episode_tables.cpp observation.cpp saved_policy.cpp training.cpp)
kinegraph_kernels(kinegraph_sim kernels.cpp)
if(KINEGRAPH_CUDA)
  find_path(KINEGRAPH_CUTLASS cutlass/cutlass.h REQUIRED)
  target_sources(kinegraph_sim PRIVATE network/tensor_products.cu)
  target_include_directories(kinegraph_sim SYSTEM PRIVATE ${KINEGRAPH_CUTLASS})
endif()
