# blockscope_export: figures, animations and reports as files.
blockscope_add_window_layer(export USES blockscope_session HEADERS <QtGui>)
target_link_libraries(blockscope_export PRIVATE PkgConfig::FigureFormats)
