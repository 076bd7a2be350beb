gimp2_dep = dependency(
  'gimpui-2.0',
  version: '>=2.10',
  required: get_option('gimp2'),
  include_type: 'system',
)
if not gimp2_dep.found()
  subdir_done()
endif

# As with GEGL, /usr/local is not searched.
if get_option('prefix') in ['/usr', '/usr/local']
  gimp2_dir = dependency('gimp-2.0').get_variable('gimplibdir') / 'plug-ins'
else
  gimp2_dir = get_option('libdir') / 'gimp/2.0/plug-ins'
endif

executable(
  'sparsehist-gimp2',
  'dialog.c',
  'filter.c',
  'main.c',
  'settings.c',
  objects: gegl_module.extract_all_objects(recursive: false),
  dependencies: [gimp2_dep, gegl_dep, sparsehist_static_dep],
  install: true,
  install_dir: gimp2_dir / 'sparsehist-gimp2',
)
