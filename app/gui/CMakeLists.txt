# blockscope_gui: the window's wiring and menus. The program adds only its command line.
blockscope_add_window_layer(gui USES blockscope_export HEADERS <QtWidgets>
                            EXCLUDE "/(main|command_line|export_arguments)\\.cpp$")

add_executable(blockscope main.cpp command/command_line.cpp command/export_arguments.cpp)
target_link_libraries(blockscope PRIVATE blockscope_gui blockscope_options)
# The window runs its kernels in this program.
add_dependencies(blockscope blockscope-cli)
if(NOT CMAKE_BUILD_TYPE)
    target_compile_options(blockscope PRIVATE -O1)
endif()
