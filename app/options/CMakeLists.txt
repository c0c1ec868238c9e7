# The run options, which both programs' command lines share.
add_library(blockscope_options STATIC run_options.cpp remote_arguments.cpp)
target_link_libraries(blockscope_options PUBLIC blockscope_gpu CLI11::CLI11)
if(NOT CMAKE_BUILD_TYPE)
    target_compile_options(blockscope_options PRIVATE -O1)
endif()
