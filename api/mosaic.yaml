paths:
  /v1/mosaic:
    post:
      operationId: buildMosaic
      summary: Build a mosaic from a run of frames
      description: Frames that do not match are left out and listed. If none joins the first, the answer is a 422.
      tags: [registration]
      x-scope: sessions
      x-images: true
      parameters:
        - $ref: "#/components/parameters/mosaicTransform"
        - $ref: "#/components/parameters/registerSearch"
        - $ref: "#/components/parameters/mosaicLens"
        - $ref: "#/components/parameters/mosaicFeather"
        - $ref: "#/components/parameters/mosaicGain"
        - {name: output, in: query, schema: {type: string, enum: [image, json], default: image}}
        - $ref: "#/components/parameters/rasterFormat"
      requestBody: {$ref: "#/components/requestBodies/ImageList", description: "2 to 100 frames of one camera, in order."}
      responses:
        "200":
          description: The mosaic, or where each frame lies in it.
          headers:
            Sightd-Result: {description: "With an image, the JSON reply without `frames`.", schema: {type: string}}
          content:
            application/json: {schema: {$ref: "#/components/schemas/Mosaic"}}
            image/png: {schema: {$ref: "#/components/schemas/File"}}
            image/jpeg: {schema: {$ref: "#/components/schemas/File"}}
            image/tiff: {schema: {$ref: "#/components/schemas/File"}}
  /v1/sessions/{id}:
    put:
      parameters:
        - {$ref: "#/components/parameters/mosaicTransform", x-kinds: [mosaic]}
        - {$ref: "#/components/parameters/registerSearch", x-kinds: [mosaic]}
        - {$ref: "#/components/parameters/mosaicLens", x-kinds: [mosaic]}
        - {$ref: "#/components/parameters/mosaicFeather", x-kinds: [mosaic]}
        - {$ref: "#/components/parameters/mosaicGain", x-kinds: [mosaic]}
  /v1/sessions/{id}/image:
    get:
      parameters:
        - {$ref: "#/components/parameters/rasterFormat", x-kinds: [mosaic]}
components:
  parameters:
    mosaicTransform:
      name: transform
      in: query
      description: The kind of transform from each frame to the first.
      schema: {$ref: "#/components/schemas/Transform", default: homography}
    mosaicLens:
      name: lens
      in: query
      description: The camera's radial term, if it is known; 0 for none. By default it is estimated.
      schema: {$ref: "#/components/schemas/Lens"}
    mosaicFeather:
      name: feather
      in: query
      description: >
        Interpolates, and blends frames along their seams. When off, each pixel is the nearest one of one frame.
        `auto` is on for 8-bit frames.
      schema: {type: string, enum: [auto, "on", "off"], default: auto}
    mosaicGain:
      name: gain
      in: query
      description: Scales each frame to the brightness of the mosaic. `auto` is on for 8-bit frames.
      schema: {type: string, enum: [auto, "on", "off"], default: auto}
  schemas:
    SessionKind: {enum: [mosaic]}
    Lens:
      type: number
      minimum: -0.5
      maximum: 0.5
      description: >
        The correction moves a pixel at distance r from the frame's centre to r / (1 + lens r^2), where r is 1 at the
        corners. Barrel distortion is negative. Matrices and the canvas are in corrected coordinates.
    Frame:
      properties:
        matrix: {$ref: "#/components/schemas/Matrix", description: "In a mosaic, from this frame to the first."}
        centre: {$ref: "#/components/schemas/XY"}
        shift: {$ref: "#/components/schemas/XY"}
        angle: {type: number}
        scale: {$ref: "#/components/schemas/XY"}
        shear: {type: number}
        inliers: {type: integer}
        blocks: {type: integer}
        residual: {type: number}
        overlap: {type: number, description: The share of this frame that the mosaic had already.}
        lens: {$ref: "#/components/schemas/Lens"}
        canvas: {$ref: "#/components/schemas/Box", description: "The mosaic, in the first frame's coordinates."}
    Session:
      properties:
        lens: {$ref: "#/components/schemas/Lens"}
        canvas: {$ref: "#/components/schemas/Box"}
        frames:
          type: array
          description: A mosaic's frames, with their matrices under the present `lens`.
          items:
            type: object
            required: [frame, matrix]
            properties: {frame: {type: integer}, matrix: {$ref: "#/components/schemas/Matrix"}}
    Mosaic:
      type: object
      required: [lens, canvas, refused, frames]
      properties:
        lens: {$ref: "#/components/schemas/Lens"}
        canvas: {$ref: "#/components/schemas/Box"}
        refused:
          type: array
          items:
            type: object
            required: [frame, code]
            properties: {frame: {type: integer}, code: {type: string}, detail: {type: string}}
        frames:
          type: array
          items:
            allOf: [$ref: "#/components/schemas/Registration"]
            required: [frame]
            properties: {frame: {type: integer}}
