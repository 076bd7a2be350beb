optional_formats += {'jpeg': {
  'libraries': {'libjpeg': []},
  'sources': ['markers.c', 'md5.c', 'read.c', 'trailer.c', 'write.c'],
}}
