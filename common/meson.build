# Built on the public header alone, and compiled into the core, where the command finds it too.
common_include = include_directories('.')
common_sources = files(
  'batcher.c',
  'escape.c',
  'labels.c',
  'number.c',
  'ranking.c',
  'shortest.c',
  'sum.c',
  'thread.c',
)
