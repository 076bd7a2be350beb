if not gegl_dep.found()
  subdir_done()
endif

executable('list-properties', 'list_properties.c', dependencies: gegl_dep)

if not cmocka.found()
  subdir_done()
endif

foreach name : ['rendering', 'operations', 'selection']
  test(
    name,
    executable(
      'test-' + name,
      files('graph.c', 'test_@0@.c'.format(name)),
      dependencies: [cmocka, gegl_dep, sparsehist_static_dep],
    ),
    suite: 'plugin',
    depends: gegl_module,
    timeout: 120,
    env: {
      'GEGL_PATH': gegl_dep.get_variable('pluginsdir') + ':' + fs.parent(gegl_module.full_path()),
      'GEGL_SWAP': 'RAM',
      'GEGL_MIPMAP_RENDERING': '1',
    },
  )
endforeach
