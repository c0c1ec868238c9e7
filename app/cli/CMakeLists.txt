# Apart from the program, so that tests can hand it the facts of other machines.
add_library(blockscope_doctor STATIC doctor.cpp)
target_link_libraries(blockscope_doctor PUBLIC blockscope_gpu)
target_compile_definitions(blockscope_doctor PRIVATE BLOCKSCOPE_VERSION="${PROJECT_VERSION}")

add_executable(blockscope-cli main.cpp batch.cpp batch_output.cpp check_command.cpp commands.cpp
               mark_command.cpp next_moves.cpp run_place.cpp scenario_list.cpp terminal.cpp trials_command.cpp)
target_link_libraries(blockscope-cli PRIVATE blockscope_doctor blockscope_options nlohmann_json::nlohmann_json)
target_compile_definitions(blockscope-cli PRIVATE BLOCKSCOPE_VERSION="${PROJECT_VERSION}")

if(NOT CMAKE_BUILD_TYPE)
    # CLI11 is slow to optimize. With -O0 the linker would give the libraries these unoptimized templates too.
    target_compile_options(blockscope-cli PRIVATE -O1)
endif()

# The runtime that programs link takes longer to compile than a small program, so the first check finds it made.
if(CUDAToolkit_FOUND)
    add_custom_command(TARGET blockscope-cli POST_BUILD
        COMMAND env XDG_CACHE_HOME=$<TARGET_FILE_DIR:blockscope-cli>/cache $<TARGET_FILE:blockscope-cli> setup --runtime || true
        VERBATIM)
endif()
