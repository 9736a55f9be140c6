cmake_minimum_required(VERSION 3.23)
project(Gradient LANGUAGES CXX)

find_package(Kinegraph 0.1 REQUIRED)
add_executable(gradient gradient.cpp)
target_link_libraries(gradient PRIVATE Kinegraph::Kinegraph)
