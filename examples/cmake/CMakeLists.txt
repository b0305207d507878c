cmake_minimum_required(VERSION 3.26)
project(nearest LANGUAGES CXX)

# add_subdirectory(path/to/fuzzytext fuzzytext) does the same.
include(FetchContent)
FetchContent_Declare(fuzzytext SOURCE_DIR ${CMAKE_CURRENT_SOURCE_DIR}/../..)
FetchContent_MakeAvailable(fuzzytext)

add_executable(nearest nearest.cpp)
target_link_libraries(nearest PRIVATE fuzzytext::core)
