optional_formats += {'jpeg': {
  'libraries': {'libjpeg': []},
  'sources': ['markers.c', 'read.c', 'write.c'],
}}
