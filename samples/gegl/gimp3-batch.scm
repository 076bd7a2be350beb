; For GIMP 3: adds local contrast to the files that match a pattern, and saves them in a folder.
;
;     gimp-console-3.0 --batch-interpreter plug-in-script-fu-eval --quit \
;         -b '(load "samples/gegl/gimp3-batch.scm") (clahe-files "samples/*.png" "out" 3.0)'

(define (clahe-files pattern folder clip)
  (for-each
    (lambda (file)
      (let* ((image (car (gimp-file-load RUN-NONINTERACTIVE file)))
             (layer (car (gimp-image-merge-visible-layers image CLIP-TO-IMAGE)))
             (name (car (reverse (strbreakup file "/")))))
        (gimp-drawable-merge-new-filter layer "sparsehist:clahe" "" LAYER-MODE-REPLACE 1.0
                                        "clip" clip)
        (gimp-file-save RUN-NONINTERACTIVE image (string-append folder "/" name))
        (gimp-image-delete image)))
    (car (file-glob #:pattern pattern #:filename-encoding TRUE))))
