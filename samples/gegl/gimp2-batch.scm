; For GIMP 2.10: adds local contrast to the files that match a pattern, and saves them in a folder.
;
;     gimp-console-2.10 -b '(load "samples/gegl/gimp2-batch.scm")
;         (clahe-files "samples/*.png" "out" "clip=3")' -b '(gimp-quit 0)'

(define (clahe-files pattern folder settings)
  (for-each
    (lambda (file)
      (let* ((image (car (gimp-file-load RUN-NONINTERACTIVE file file)))
             (layer (car (gimp-image-merge-visible-layers image CLIP-TO-IMAGE)))
             (name (car (reverse (strbreakup file "/"))))
             (output (string-append folder "/" name)))
        (plug-in-sparsehist-clahe RUN-NONINTERACTIVE image layer settings)
        (gimp-file-save RUN-NONINTERACTIVE image layer output output)
        (gimp-image-delete image)))
    (cadr (file-glob pattern 1))))
