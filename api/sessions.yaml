# What every kind of session shares. A kind's own file adds to SessionKind, to the parameters (with x-kinds) and to
# the properties of Frame and Session.
paths:
  /v1/sessions:
    get:
      operationId: listSessions
      summary: List this key's sessions
      description: In order of id. A page may be short, or empty, and still have a `next`.
      tags: [sessions]
      x-scope: sessions
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [sessions, next]
                properties:
                  sessions: {type: array, items: {$ref: "#/components/schemas/Session"}}
                  next: {$ref: "#/components/schemas/Next"}
  /v1/sessions/{id}:
    parameters:
      - $ref: "#/components/parameters/sessionId"
    put:
      operationId: openSession
      summary: Open or replace a session with its first frame
      tags: [sessions]
      x-scope: sessions
      x-images: true
      parameters:
        - {name: kind, in: query, required: true, schema: {$ref: "#/components/schemas/SessionKind"}}
        - name: ttl
          in: query
          description: Idle seconds until it expires. The default is 600, and a day for a mosaic.
          schema: {type: integer, minimum: 1, maximum: 2592000}
        - name: If-None-Match
          in: header
          description: With `*`, an existing session is kept and the answer is 412.
          schema: {type: string, enum: ["*"]}
      requestBody: {$ref: "#/components/requestBodies/Image"}
      responses:
        "200":
          description: It replaced a session.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Frame"}}
        "201":
          description: It is new.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Frame"}}
    get:
      operationId: getSession
      summary: A session's state
      tags: [sessions]
      x-scope: sessions
      responses:
        "200":
          description: The state after its last frame.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Session"}}
    delete:
      operationId: deleteSession
      summary: Delete a session
      tags: [sessions]
      x-scope: sessions
      responses:
        "204": {description: It is gone.}
  /v1/sessions/{id}/frames:
    parameters:
      - $ref: "#/components/parameters/sessionId"
    post:
      operationId: addFrame
      summary: Send a session its next frame
      description: Frames run in order of arrival. A refused frame leaves the session as it was.
      tags: [sessions]
      x-scope: sessions
      x-images: true
      parameters:
        - name: frame
          in: query
          description: >
            The frame's number, which makes retries safe: the last frame sent again gets the same answer. An older
            number, or the same one with other bytes, is a 409. Gaps count as elapsed frames.
          schema: {type: integer, minimum: 0, maximum: 1000000000000000}
      requestBody: {$ref: "#/components/requestBodies/Image"}
      responses:
        "200":
          description: The answer for this frame.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Frame"}}
  /v1/sessions/{id}/image:
    parameters:
      - $ref: "#/components/parameters/sessionId"
    get:
      operationId: getSessionImage
      summary: A session's picture
      tags: [sessions]
      x-scope: sessions
      responses:
        "200": {$ref: "#/components/responses/Image"}
components:
  parameters:
    sessionId:
      name: id
      in: path
      required: true
      description: The client's name for the session. Each key has its own names.
      schema: {$ref: "#/components/schemas/Name"}
  schemas:
    SessionKind: {type: string, enum: []}
    Frame:
      type: object
      required: [id, frame]
      properties:
        id: {type: string}
        frame: {type: integer}
    Session:
      type: object
      required: [id, kind, frame, ttl, created, updated]
      properties:
        id: {type: string}
        kind: {$ref: "#/components/schemas/SessionKind"}
        frame: {type: integer, description: The number of the last frame.}
        ttl: {type: integer}
        created: {type: string, format: date-time}
        updated: {type: string, format: date-time}
        width: {type: integer}
        height: {type: integer}
    Problem:
      properties:
        last_frame: {type: integer, description: With the code `old_frame`.}
