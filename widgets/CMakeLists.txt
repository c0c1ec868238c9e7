# blockscope_widgets: views of a finished run. They draw what they are handed and signal what was picked.
blockscope_add_window_layer(widgets HOT USES blockscope_gpu Qt6::Widgets HEADERS <QtWidgets>)
target_link_libraries(blockscope_widgets PRIVATE Qt6::Concurrent Qt6::PrintSupport QCustomPlotQt6::QCustomPlotQt6)
target_include_directories(blockscope_widgets SYSTEM PRIVATE ${DTL_INCLUDE_DIR})

file(GLOB widget_resources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/fonts/*.[ot]tf
     ${PROJECT_SOURCE_DIR}/resources/icons/*.png)
qt_add_resources(blockscope_widgets theme PREFIX / BASE ${PROJECT_SOURCE_DIR}/resources FILES ${widget_resources})
