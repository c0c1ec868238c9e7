# blockscope_widgets: views of a finished run. They draw what they are handed and signal what was picked.
file(GLOB_RECURSE widget_sources CONFIGURE_DEPENDS *.cpp *.h)
add_library(blockscope_widgets STATIC ${widget_sources})
set_target_properties(blockscope_widgets PROPERTIES AUTOMOC ON)
target_link_libraries(blockscope_widgets PUBLIC blockscope_analysis Qt6::Widgets
                      PRIVATE blockscope_gpu Qt6::Concurrent Qt6::PrintSupport QCustomPlotQt6::QCustomPlotQt6)
target_precompile_headers(blockscope_widgets PRIVATE <QtWidgets> <span> <stop_token>)

file(GLOB widget_resources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/fonts/*.[ot]tf
     ${PROJECT_SOURCE_DIR}/resources/icons/*.png)
qt_add_resources(blockscope_widgets look PREFIX / BASE ${PROJECT_SOURCE_DIR}/resources FILES ${widget_resources})
