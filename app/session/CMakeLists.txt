# blockscope_session: the window's state. It makes no widgets.
blockscope_add_window_layer(session USES blockscope_widgets blockscope_gpu HEADERS <QtCore>)
file(GLOB lessons CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/lessons/*.toml)
qt_add_resources(blockscope_session lessons PREFIX / BASE ${PROJECT_SOURCE_DIR}/resources FILES ${lessons})
