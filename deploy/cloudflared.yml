# For a locally managed tunnel. In the dashboard, add the same rule as a published application route.
# Create the Access application first, so that this host name is never public.
tunnel: YOUR-TUNNEL-ID
credentials-file: /etc/cloudflared/YOUR-TUNNEL-ID.json

ingress:
  # No path, so that every toolset is routed. No httpHostHeader, since the daemon checks the public name.
  # The address must be MCP_HTTP_BIND as seen from where cloudflared runs.
  - hostname: mcp.example.com
    service: http://127.0.0.1:8715
  - service: http_status:404
