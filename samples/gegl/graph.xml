<?xml version="1.0" encoding="UTF-8"?>
<!-- Gives the dim cells the tones of the lake. The last node runs first, and a node's child is its
     `aux` input.

         gegl samples/gegl/graph.xml -o cells.png
-->
<gegl>
  <node operation="sparsehist:match">
    <params>
      <param name="amount">1.0</param>
    </params>
    <node operation="gegl:load">
      <params>
        <param name="path">../hazy-lake.png</param>
      </params>
    </node>
  </node>
  <node operation="gegl:load">
    <params>
      <param name="path">../dim-cells.png</param>
    </params>
  </node>
</gegl>
