version: v2
modules:
  - path: spec
    lint:
      use: [STANDARD]
      # Annotations read `(omcp.field)`, so their package has no version.
      except: [PACKAGE_VERSION_SUFFIX]
  - path: mappings/grpc
  - path: mappings/grpc-calls
lint:
  use: [STANDARD, COMMENT_MESSAGE, COMMENT_ENUM, COMMENT_SERVICE, COMMENT_RPC]
