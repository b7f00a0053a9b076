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
        - name: mode
          in: query
          description: >
            Without `device`, `switch` takes the back end that the table of costs favours, and `benchmark` first times
            the chain on each until the figures settle. The header `X-Device` names the one that answered.
          schema: {type: string, enum: [switch, benchmark], default: switch}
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
  /v1/operators:
    get:
      operationId: listOperators
      summary: Describe the image operators
      tags: [operators]
      x-scope: sessions
      responses:
        "200":
          description: Every operator, and the limits of a chain.
          content:
            application/json:
              schema:
                type: object
                required: [operators, limits]
                properties:
                  operators: {type: array, items: {$ref: "#/components/schemas/Operator"}}
                  limits: {type: object, additionalProperties: {type: integer}}
  /v1/operators/costs:
    get:
      operationId: listOperatorCosts
      summary: The times that the switch between back ends has measured
      tags: [operators]
      x-scope: sessions
      responses:
        "200":
          description: This process's table.
          content:
            application/json:
              schema:
                type: object
                required: [costs]
                properties:
                  costs: {type: array, items: {$ref: "#/components/schemas/OperatorCost"}}
components:
  parameters:
    pre:
      name: pre
      in: query
      description: >
        Operators that each image goes through first, written as `ops` of /v1/process. Results are in the coordinates
        of the image that was sent; where they could not be, an operator that moves pixels is refused. A session keeps
        the chain that it was opened with.
      schema: {type: string, examples: ["resize:640,median:3"]}
  schemas:
    Operator:
      type: object
      required: [name, help, example, takes, yields, pointwise, moves, switched, arguments]
      properties:
        name: {type: string}
        help: {type: string}
        example: {type: string}
        takes:
          type: string
          enum: [any, colour, plane, gray8]
          description: "`colour` is RGB or RGBA, `plane` is one channel, and `gray8` is one channel of 8 bits."
        yields:
          type: string
          enum: [image, array, numbers]
          description: An array is returned as an image, but is no picture of the scene, so `pre` does not take it.
        pointwise: {type: boolean, description: It shares a pass over memory with point-wise neighbours.}
        moves: {type: boolean, description: It moves pixels.}
        switched: {type: boolean, description: "The back ends give the same bits, so either may run it."}
        arguments:
          type: array
          items:
            type: object
            required: [name, type, help, required]
            properties:
              name: {type: string}
              type: {type: string, enum: [number, integer, odd, choice, operand]}
              help: {type: string}
              required: {type: boolean}
              minimum: {type: number}
              maximum: {type: number}
              choices: {type: array, items: {type: string}}
              default: {type: [number, string]}
    OperatorCost:
      type: object
      required: [stage, pixels, channels, depth]
      properties:
        stage: {type: string, description: "The operators of one pass, or `(upload)`, `(download)` or `(wait)`."}
        pixels: {type: integer, description: Of the first image that was timed. Similar sizes share the row.}
        channels: {type: integer}
        depth: {type: string, enum: [u8, u16, f32]}
        cpu: {$ref: "#/components/schemas/Timing"}
        cuda: {$ref: "#/components/schemas/Timing"}
    Timing:
      type: object
      required: [count, mean_us, deviation_us]
      properties:
        count: {type: integer}
        mean_us: {type: number}
        deviation_us: {type: number}
