# blockscope_gui: the window and the export. The program adds only its command line.
file(GLOB_RECURSE gui_sources CONFIGURE_DEPENDS *.cpp *.h)
list(FILTER gui_sources EXCLUDE REGEX "/(main|command_line|export_arguments)\\.cpp$")
add_library(blockscope_gui STATIC ${gui_sources})
set_target_properties(blockscope_gui PROPERTIES AUTOMOC ON)
target_link_libraries(blockscope_gui PUBLIC blockscope_widgets blockscope_gpu PRIVATE PkgConfig::FigureFormats)
target_include_directories(blockscope_gui SYSTEM PRIVATE ${DTL_INCLUDE_DIR})
target_precompile_headers(blockscope_gui PRIVATE <QtWidgets> <span> <stop_token>)
file(GLOB lessons CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/lessons/*.toml)
qt_add_resources(blockscope_gui lessons PREFIX / BASE ${PROJECT_SOURCE_DIR}/resources FILES ${lessons})

add_executable(blockscope main.cpp command/command_line.cpp command/export_arguments.cpp)
target_link_libraries(blockscope PRIVATE blockscope_gui blockscope_options)
# The window runs its kernels in this program.
add_dependencies(blockscope blockscope-cli)

if(NOT CMAKE_BUILD_TYPE)
    # These only wire parts together, and Qt's and CLI11's templates are slow to optimize.
    target_compile_options(blockscope_gui PRIVATE -O1)
    target_compile_options(blockscope PRIVATE -O1)
endif()
