optional_formats += {'tiff': {
  'libraries': {'libtiff-4': '>=4.5', 'zlib': [], 'libisal': []},
  'sources': ['compress.c', 'contents.c', 'directory.c', 'read.c', 'rows.c', 'samples.c',
              'target.c', 'write.c'],
}}
