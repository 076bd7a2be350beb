png_dep = dependency('libpng', version: '>=1.6', required: get_option('cli'))
jpeg_dep = dependency('libjpeg', required: get_option('cli'))
zlib_dep = dependency('zlib', required: get_option('cli'))
if not (png_dep.found() and jpeg_dep.found() and zlib_dep.found())
  subdir_done()
endif

cli_program = executable(
  'sparsehist',
  'arguments.c',
  'buffer.c',
  'cmd_count.c',
  'cmd_devices.c',
  'cmd_equalize.c',
  'command.c',
  'device.c',
  'draft.c',
  'failure.c',
  'help.c',
  'image.c',
  'input.c',
  'main.c',
  'options.c',
  'output.c',
  'parse.c',
  'pipeline.c',
  'report.c',
  'codec/codec.c',
  'codec/jpeg_read.c',
  'codec/jpeg_write.c',
  'codec/npy_header.c',
  'codec/npy_read.c',
  'codec/npy_write.c',
  'codec/png_read.c',
  'codec/png_write.c',
  'text/bars.c',
  'text/csv.c',
  'text/escape.c',
  'text/json.c',
  'text/listing.c',
  'text/number.c',
  'text/rows.c',
  'text/shortest.c',
  'text/style.c',
  'text/table.c',
  dependencies: [
    sparsehist_static_dep,
    png_dep,
    jpeg_dep,
    zlib_dep,
    cc.find_library('m', required: false),
  ],
  install: true,
)
