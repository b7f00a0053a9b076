paths:
  /v1/process:
    post:
      operationId: process
      summary: Run a chain of image operators
      description: Takes one image, or the images `a` and `b` if an operator names `b`.
      tags: [operators]
      x-scope: sessions
      x-images: true
      parameters:
        - name: ops
          in: query
          description: >
            Operators between commas, each with its arguments after colons, by position or as `name=value`. With none,
            the reply is the decoded image.
          schema: {type: string, examples: ["gray,erode:3,sobel"]}
        - name: format
          in: query
          description: >
            By default PNG, or TIFF for what PNG cannot hold. `raw` is packed little-endian samples, described by the
            header `X-Image`, such as `640x480x3:u8`.
          schema: {type: string, enum: [png, jpeg, tiff, raw]}
      requestBody: {$ref: "#/components/requestBodies/Image"}
      responses:
        "200":
          description: The image, or JSON if the last operator yields numbers. Each list has an entry for each channel.
          content:
            image/png: {schema: {$ref: "#/components/schemas/File"}}
            image/jpeg: {schema: {$ref: "#/components/schemas/File"}}
            image/tiff: {schema: {$ref: "#/components/schemas/File"}}
            application/octet-stream: {schema: {$ref: "#/components/schemas/File"}}
            application/json:
              schema:
                type: object
                properties:
                  mean: {type: array, items: {type: [number, "null"]}}
                  min: {type: array, items: {type: [number, "null"]}}
                  max: {type: array, items: {type: [number, "null"]}}
                  histogram: {type: array, items: {type: array, items: {type: integer}}}
