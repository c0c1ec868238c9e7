# `cmake --build build --target regenerate-ptx` rewrites the PTX that the built-in scenarios and the shadow check keep.
add_executable(blockscope-generate-ptx EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(blockscope-generate-ptx PRIVATE blockscope_gpu)
add_custom_target(regenerate-ptx
                  COMMAND ${CMAKE_COMMAND} -DGENERATOR=$<TARGET_FILE:blockscope-generate-ptx>
                          -DTOOLKIT_BIN=${CUDAToolkit_BIN_DIR} -DROOT=${PROJECT_SOURCE_DIR}
                          -P ${CMAKE_CURRENT_SOURCE_DIR}/regenerate.cmake
                  DEPENDS blockscope-generate-ptx VERBATIM)
