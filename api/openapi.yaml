# The service routes and what all routes share. The other files in this folder add one subject each, and
# generate.py merges them into the server's route table and its /openapi.json.
openapi: 3.1.0
info:
  title: sightd
  version: 0.1.0
  summary: Face recognition, tracking, registration and optical flow over HTTP.
  description: |
    One image is the raw body, whatever its Content-Type, or a multipart file part of any name, or base64 in JSON.
    Options are query parameters; an unknown one or a value out of range is a 400 that names it. Coordinates have
    x to the right and y down in the upright image. Clients should ignore reply fields that they do not know.
security:
  - {}
  - bearer: []
  - header: []
paths:
  /health/live:
    get:
      operationId: getLive
      summary: Whether the process answers
      tags: [service]
      x-scope: open
      responses:
        "200": {$ref: "#/components/responses/Health"}
  /health/ready:
    get:
      operationId: getReady
      summary: Whether it should be sent work
      description: 503 while Redis does not answer, and once the server has been told to stop.
      tags: [service]
      x-scope: open
      responses:
        "200": {$ref: "#/components/responses/Health"}
  /metrics:
    get:
      operationId: getMetrics
      summary: Metrics in Prometheus's text format
      tags: [service]
      x-scope: any
      responses:
        "200":
          description: Requests, errors, latency by stage, batch sizes, queue depth and memory.
          content:
            text/plain: {schema: {type: string}}
  /openapi.json:
    get:
      operationId: getOpenapi
      summary: This description
      tags: [service]
      x-scope: any
      responses:
        "200":
          description: An OpenAPI 3.1 document.
          content:
            application/json: {schema: {type: object}}
  /v1/info:
    get:
      operationId: getInfo
      summary: The version, back end, features and limits
      tags: [service]
      x-scope: any
      responses:
        "200":
          description: The server's description of itself.
          content:
            application/json:
              schema:
                type: object
                required: [version, device, device_name, features, limits]
                properties:
                  version: {type: string}
                  device: {type: string, enum: [cpu, cuda]}
                  device_name: {type: string}
                  jpeg_decoder: {type: string}
                  features: {type: array, items: {type: string}}
                  limits: {type: object, additionalProperties: {type: integer}}
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    header: {type: apiKey, in: header, name: x-api-key}
  # Every operation with `x-images: true` takes these.
  x-image-parameters:
    - $ref: "#/components/parameters/device"
    - $ref: "#/components/parameters/raw"
    - $ref: "#/components/parameters/pre"
  parameters:
    device:
      name: device
      in: query
      description: Forces a back end for this request.
      schema: {type: string, enum: [cpu, cuda]}
    raw:
      name: raw
      in: query
      description: >
        The images are bare 8-bit pixels in packed rows: `gray`, `rgb`, `rgba` or `nv12` (BT.601, video range), and
        a size.
      schema: {type: string, pattern: "^(gr[ae]y|rgb|rgba|nv12):[0-9]+x[0-9]+$", examples: ["nv12:640x480"]}
    limit:
      name: limit
      in: query
      description: The most entries in this page.
      schema: {type: integer, minimum: 1, maximum: 1000, default: 100}
    after:
      name: after
      in: query
      description: The `next` of the page before.
      schema: {type: string}
  requestBodies:
    Image:
      required: true
      description: One JPEG, PNG, WebP, TIFF, BMP, GIF, PGM or PPM file.
      content:
        application/octet-stream: {schema: {$ref: "#/components/schemas/File"}}
        multipart/form-data:
          schema: {type: object, required: [image], properties: {image: {$ref: "#/components/schemas/File"}}}
        application/json:
          schema: {type: object, required: [image], properties: {image: {$ref: "#/components/schemas/Base64"}}}
    Pair:
      required: true
      description: Two images.
      content:
        multipart/form-data:
          schema:
            type: object
            required: [a, b]
            properties: {a: {$ref: "#/components/schemas/File"}, b: {$ref: "#/components/schemas/File"}}
        application/json:
          schema:
            type: object
            required: [a, b]
            properties: {a: {$ref: "#/components/schemas/Base64"}, b: {$ref: "#/components/schemas/Base64"}}
  responses:
    Health:
      description: All is well.
      content:
        application/json:
          schema: {type: object, required: [status], properties: {status: {type: string}}}
    Image:
      description: An image in the format that was asked for.
      content:
        image/png: {schema: {$ref: "#/components/schemas/File"}}
        image/jpeg: {schema: {$ref: "#/components/schemas/File"}}
        image/tiff: {schema: {$ref: "#/components/schemas/File"}}
    # Every operation's default reply.
    Problem:
      description: A refusal or failure (RFC 9457). A 503 has Retry-After.
      content:
        application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}
  schemas:
    File: {type: string, format: binary}
    Base64: {type: string, description: Base64 or a data URL.}
    Name: {type: string, pattern: "^[A-Za-z0-9._-]{1,128}$"}
    Next:
      type: [string, "null"]
      description: The `after` of the next page; null on the last.
    Box:
      type: object
      description: The top-left pixel is {0, 0, 1, 1}.
      required: [x, y, width, height]
      properties:
        x: {type: number}
        y: {type: number}
        width: {type: number}
        height: {type: number}
    Problem:
      type: object
      required: [status, title, code, detail]
      properties:
        status: {type: integer}
        title: {type: string}
        code: {type: string, description: "Stable, for programs."}
        detail: {type: string, description: The cause and the remedy.}
