"""Finding points by where they lie: hashed cells, kd-trees and nearest neighbours."""
