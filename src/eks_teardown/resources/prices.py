"""What a leak costs: US dollars an hour, on demand, in us-east-1. Every figure is shown as an estimate."""

BASIS = "us-east-1, on demand, before traffic and usage"
PRICES_DATE = "2026-12"
HOURLY = {
    "EKS cluster": 0.10,
    "NAT gateway": 0.045,
    "public IPv4 address": 0.005,
    "interface endpoint, each zone": 0.01,
    "classic load balancer": 0.025,
    "application or network load balancer": 0.0225,
    "KMS key": 0.0014,
    "gp3 volume, each GB": 0.00011,
    "other volume, each GB, priced as gp2": 0.000137,
    "instance, each vCPU, priced as t3.medium": 0.0208,
}
