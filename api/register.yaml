paths:
  /v1/register:
    post:
      operationId: registerPair
      summary: Find the transform from image a to image b
      description: Images that do not match get a 422 with the code `no_match`.
      tags: [registration]
      x-scope: sessions
      x-images: true
      parameters:
        - {name: model, in: query, schema: {$ref: "#/components/schemas/Transform", default: affine}}
        - $ref: "#/components/parameters/registerSearch"
        - $ref: "#/components/parameters/registerCorrelation"
        - $ref: "#/components/parameters/registerCost"
        - $ref: "#/components/parameters/registerRefine"
        - name: points
          in: query
          description: Adds the inliers to a JSON reply.
          schema: {type: boolean, default: false}
        - name: output
          in: query
          description: "`warped` is a as b would show it. `overlay` has that in magenta and b in green."
          schema: {type: string, enum: [json, warped, overlay], default: json}
        - $ref: "#/components/parameters/rasterFormat"
      requestBody:
        required: true
        description: Two images. A mask has the size of its image, and is black where the image should be ignored.
        content:
          multipart/form-data:
            schema:
              type: object
              required: [a, b]
              properties:
                a: {$ref: "#/components/schemas/File"}
                b: {$ref: "#/components/schemas/File"}
                mask_a: {$ref: "#/components/schemas/File"}
                mask_b: {$ref: "#/components/schemas/File"}
          application/json:
            schema:
              type: object
              required: [a, b]
              properties:
                a: {$ref: "#/components/schemas/Base64"}
                b: {$ref: "#/components/schemas/Base64"}
                mask_a: {$ref: "#/components/schemas/Base64"}
                mask_b: {$ref: "#/components/schemas/Base64"}
      responses:
        "200":
          description: The transform, or the image that `output` names.
          headers:
            Sightd-Result: {description: "With an image, the JSON reply.", schema: {type: string}}
          content:
            application/json: {schema: {$ref: "#/components/schemas/Registration"}}
            image/png: {schema: {$ref: "#/components/schemas/File"}}
            image/jpeg: {schema: {$ref: "#/components/schemas/File"}}
            image/tiff: {schema: {$ref: "#/components/schemas/File"}}
  /v1/bands:
    post:
      operationId: alignBands
      summary: Align the bands of a multispectral capture
      description: If any band does not match, the answer is a 422 that names it.
      tags: [registration]
      x-scope: sessions
      x-images: true
      parameters:
        - name: reference
          in: query
          description: The band, counted from 0, that the others are aligned to.
          schema: {type: integer, minimum: 0, maximum: 15, default: 0}
        - {name: model, in: query, schema: {$ref: "#/components/schemas/Transform", default: homography}}
        - $ref: "#/components/parameters/registerSearch"
        - $ref: "#/components/parameters/registerCorrelation"
        - $ref: "#/components/parameters/registerCost"
        - $ref: "#/components/parameters/registerRefine"
        - name: output
          in: query
          description: "`stack` is one image of all bands, with no data wherever one of them has none."
          schema: {type: string, enum: [json, stack], default: json}
        - name: interpolation
          in: query
          schema: {type: string, enum: [nearest, linear, cubic], default: linear}
        - $ref: "#/components/parameters/rasterFormat"
      requestBody:
        $ref: "#/components/requestBodies/ImageList"
        description: One file that holds all bands, or one file a band, in order. A colour file among those moves as one.
      responses:
        "200":
          description: Each band's transform to the reference, or the stack.
          content:
            application/json:
              schema:
                type: object
                required: [reference, bands]
                properties:
                  reference: {type: integer}
                  bands:
                    type: array
                    items:
                      allOf: [$ref: "#/components/schemas/Registration"]
                      required: [via]
                      properties:
                        via: {type: integer, description: "The band that it was matched with, and that the evidence is of."}
            image/png: {schema: {$ref: "#/components/schemas/File"}}
            image/jpeg: {schema: {$ref: "#/components/schemas/File"}}
            image/tiff: {schema: {$ref: "#/components/schemas/File"}}
components:
  requestBodies:
    ImageList:
      required: true
      content:
        multipart/form-data:
          schema:
            type: object
            properties: {image: {type: array, items: {$ref: "#/components/schemas/File"}}}
        application/json:
          schema:
            type: object
            properties: {image: {type: array, items: {$ref: "#/components/schemas/Base64"}}}
  parameters:
    registerSearch:
      name: search
      in: query
      description: >
        How far to look before giving up. `near` is any shift with up to about 6 degrees and 6% of scale, `wide` adds
        any rotation and scales of 0.5 to 2, and `full` adds scales of 0.25 to 4 and tilts to 60 degrees. Cheap
        searches always come first.
      schema: {type: string, enum: [near, wide, full], default: full}
    registerCorrelation:
      name: correlation
      in: query
      description: What the search correlates. `phase` is the textbook's phase correlation, for images of one band.
      schema: {type: string, enum: [orientation, phase], default: orientation}
    registerCost:
      name: cost
      in: query
      description: Matches blocks by normalised cross-correlation, or by the sum of absolute differences.
      schema: {type: string, enum: [ncc, sad], default: ncc}
    registerRefine:
      name: refine
      in: query
      description: Refines the blocks' answer with every pixel of the overlap.
      schema: {type: boolean, default: true}
    rasterFormat:
      name: format
      in: query
      description: >
        Of an image reply. The default is PNG if it can hold the bands, and otherwise TIFF. No data is marked by
        alpha, by NaN in floats, or by black in a JPEG.
      schema: {type: string, enum: [png, jpeg, tiff]}
  schemas:
    Transform: {type: string, enum: [translation, similarity, affine, homography]}
    Matrix:
      type: array
      description: Three rows, which map (x, y, 1). Whole numbers are pixel centres.
      minItems: 3
      maxItems: 3
      items: {type: array, minItems: 3, maxItems: 3, items: {type: number}}
    XY:
      type: object
      required: [x, y]
      properties: {x: {type: number}, y: {type: number}}
    Registration:
      type: object
      required: [matrix, centre, shift, angle, scale, shear, inliers, blocks, residual, overlap]
      properties:
        matrix: {$ref: "#/components/schemas/Matrix"}
        centre: {$ref: "#/components/schemas/XY", description: "Of the overlap, in a. The next four hold there."}
        shift: {$ref: "#/components/schemas/XY", description: How far the centre moves.}
        angle: {type: number, description: "Degrees, clockwise on the screen, applied last."}
        scale: {$ref: "#/components/schemas/XY", description: Applied first.}
        shear: {type: number, description: Adds this much of y to x.}
        inliers: {type: integer, description: Blocks of a that were found in b where the others say they should be.}
        blocks: {type: integer, description: Blocks that were looked for.}
        residual: {type: number, description: "The inliers' root-mean-square distance from the matrix, in b's pixels."}
        overlap: {type: number, minimum: 0, maximum: 1, description: The share of a that lies within b.}
        points:
          type: array
          description: Each inlier as x and y in a, then x and y in b.
          items: {type: array, minItems: 4, maxItems: 4, items: {type: number}}
